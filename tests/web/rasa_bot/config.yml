recipe: default.v1
assistant_id: boat-hire
language: en
pipeline:
  - name: WhitespaceTokenizer
  - name: CountVectorsFeaturizer
  - name: DIETClassifier
  - name: ResponseSelector
  - name: DucklingEntityExtractor
    dimensions: [time, number]
    timezone: Europe/Oslo
  - name: FallbackClassifier
    threshold: 0.3
policies:
  - name: RulePolicy
