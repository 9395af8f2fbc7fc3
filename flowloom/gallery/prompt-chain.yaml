flowloom: 1
name: Prompt chain
description: A model writes a joke and a rule looks for a punchline. If there is none, two more steps improve and polish it.
samples: [Cats, Working from home, 程序员]
steps:
  - id: joke
    type: llm
    instructions: Write one short joke about the user's topic, with its set-up and its punchline, in the topic's language.
  - id: check
    type: parallel
    router: {by: rules, pick: one}
    branches:
      - name: has a punchline
        when:
          - {value: "{{ joke }}", op: matches, to: "[?!？！]"}
        steps: []
      - name: needs work
        otherwise: true
        steps:
          - id: improve
            type: llm
            instructions: Make this joke funnier with wordplay. Keep its language, and give only the joke.
          - id: polish
            type: llm
            instructions: End this joke on a surprising twist. Keep its language, and give only the joke.
