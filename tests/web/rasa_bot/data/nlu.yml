# Model-written.
version: "3.1"
nlu:
  - intent: greet
    examples: |
      - hello
      - hi
      - hi there
      - hey
      - good morning
      - good afternoon
      - hello again
      - hey there
  - intent: hire
    examples: |
      - I want to hire a [canoe](boat)
      - I want to rent a [kayak](boat)
      - can I hire a [dinghy](boat)
      - can we rent a [rowing boat](boat)
      - book a [kayak](boat) for me
      - book me a [canoe](boat)
      - we would like a [dinghy](boat)
      - I would like to hire a [rowing boat](boat)
      - I want to hire something
      - make a booking
  - intent: inform
    examples: |
      - a [canoe](boat)
      - the [kayak](boat)
      - tomorrow at noon
      - on Friday at 3pm
      - 4 May at 10am
      - on 12 July at 2pm
      - two of us
      - for four
      - there are five of us
      - 6 people
  - intent: faq/price
    examples: |
      - how much is it
      - how much does it cost
      - what does an hour cost
      - what are your prices
      - what is the price of an hour
      - is it expensive
      - how much do you charge
  - intent: faq/jackets
    examples: |
      - do you have life jackets
      - are life jackets included
      - do I need my own life jacket
      - can we borrow life jackets
      - is there a life jacket for a child
      - must I bring a life jacket
      - do we get jackets
