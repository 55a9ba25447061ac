version: "3.1"
rules:
  - rule: greet
    steps: [{intent: greet}, {action: utter_greet}]
  - rule: answer a question
    steps: [{intent: faq}, {action: utter_faq}]
  - rule: fall back
    steps: [{intent: nlu_fallback}, {action: utter_sorry}]
  - rule: start the form
    steps: [{intent: hire}, {action: hire_form}, {active_loop: hire_form}]
  - rule: end the form
    condition: [{active_loop: hire_form}]
    steps: [{action: hire_form}, {active_loop: null}, {action: utter_hired}]
