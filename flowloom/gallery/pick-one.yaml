flowloom: 1
name: Pick one
description: A model reads the request and hands it to exactly one of three writers.
samples:
  - Make me laugh about penguins.
  - Tell me a bedtime tale about a fox.
  - 写一首关于秋天的诗。
steps:
  - id: writer
    type: parallel
    router: {by: model, pick: one}
    branches:
      - name: story
        description: A story or a tale
        otherwise: true
        steps:
          - id: story
            type: llm
            instructions: Write the story that the user asks for, in their language and in at most eight sentences.
      - name: joke
        description: A joke, or something to laugh at
        steps:
          - id: joke
            type: llm
            instructions: Write the joke that the user asks for, in their language. Give only the joke.
      - name: poem
        description: A poem, a verse or a rhyme
        steps:
          - id: poem
            type: llm
            instructions: Write the poem that the user asks for, in their language and in at most eight lines.
