flowloom: 1
name: Generate and grade
description: One model writes a joke and another grades it. A failed joke is rewritten with the feedback, for up to three rounds.
samples: [Coffee, Going to the gym, 堵车]
steps:
  - id: attempts
    type: repeat
    max_rounds: 3
    until:
      - {value: "{{ grader.grade }}", op: equals, to: pass}
    on_cap: continue
    result: "{{ joke }}"
    steps:
      - id: joke
        type: llm
        instructions: Write one short joke about the topic, in the language of the topic. Give only the joke.
        prompt: |-
          Topic: {{ input }}
          {%- if round > 1 %}
          Your last joke: {{ joke }}
          Do better, using this feedback: {{ grader.feedback }}
          {%- endif %}
      - id: grader
        type: llm
        instructions: You grade a joke. It passes if it makes sense and has a punchline.
        fields:
          - {name: feedback, type: text, description: One sentence on how to make it funnier}
          - {name: grade, type: choice, options: [pass, fail]}
