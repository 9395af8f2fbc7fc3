flowloom: 1
name: Fan-out
description: A joke, a story and a poem on one topic are written at the same time, and a template joins them.
samples: [The sea, A lost umbrella, 月亮]
steps:
  - id: writers
    type: parallel
    branches:
      - name: joke
        steps:
          - id: joke
            type: llm
            instructions: Write one short joke about the user's topic, in the language of the topic.
      - name: story
        steps:
          - id: story
            type: llm
            instructions: Write a story of five sentences about the user's topic, in the language of the topic.
      - name: poem
        steps:
          - id: poem
            type: llm
            instructions: Write a poem of four lines about the user's topic, in the language of the topic.
  - id: together
    type: template
    text: |-
      {{ joke }}

      ---

      {{ story }}

      ---

      {{ poem }}
