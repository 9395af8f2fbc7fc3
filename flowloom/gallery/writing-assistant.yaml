flowloom: 1
name: Writing assistant
description: A model drafts once. A reviewer then reads it, and it is revised with all the feedback so far until the reviewer is content.
samples:
  - Write a short thank-you note to a neighbour who watered my plants.
  - Describe a travel backpack for an online shop in 50 words.
  - 写一段欢迎新同事的话。
steps:
  - id: draft
    type: llm
    instructions: Write what the user asks for, in their language. Give only the text.
  - id: editing
    type: repeat
    max_rounds: 4
    until:
      - {value: "{{ review.verdict }}", op: equals, to: ready}
    on_cap: continue
    result: "{{ text }}"
    steps:
      - id: text
        type: template
        note: The draft in the first round, and the latest revision after that.
        text: "{{ previous }}"
      - id: review
        type: llm
        instructions: You review a text. It is ready if it does what was asked and reads well.
        prompt: |-
          Request: {{ input }}

          Text:
          {{ text }}
        fields:
          - {name: feedback, type: text, description: "The one change that would help most, in a sentence"}
          - {name: verdict, type: choice, options: [ready, revise]}
    between:
      - id: revise
        type: llm
        instructions: Revise the text so that it meets all the feedback. Keep its language, and give only the text.
        prompt: |-
          Request: {{ input }}

          Feedback:
          {% for earlier in rounds %}- {{ earlier.review.feedback }}
          {% endfor %}- {{ review.feedback }}

          Text:
          {{ text }}
