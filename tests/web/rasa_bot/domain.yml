version: "3.1"
intents: [greet, hire, inform, faq]
entities: [boat, time, number]
slots:
  boat: {type: text, mappings: [{type: from_entity, entity: boat}]}
  when: {type: any, mappings: [{type: from_entity, entity: time}]}
  people: {type: any, mappings: [{type: from_entity, entity: number}]}
forms:
  hire_form:
    required_slots: [boat, when, people]
responses:
  utter_greet:
    - text: Hello! What will it be?
      buttons:
        - {title: A canoe, payload: '/hire{{"boat": "canoe"}}'}
  utter_ask_boat: [{text: "Which kind of boat?"}]
  utter_ask_when: [{text: "When do you want the {boat}?"}]
  utter_ask_people: [{text: "For how many?"}]
  utter_hired: [{text: "A {boat} for {people} at {when}."}]
  utter_sorry: [{text: "Sorry, I only hire out boats."}]
  utter_faq/price: [{text: "Boats are 200 kroner an hour."}]
  utter_faq/jackets: [{text: "Life jackets come with every boat."}]
