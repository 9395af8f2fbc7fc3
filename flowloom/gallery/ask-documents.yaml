flowloom: 1
name: Ask your documents
description: >-
  Finds the passages that fit your question in the sample shop's handbook, and answers from them with the source.
  To use your own files, add them on the Documents page and choose them in the search step.
samples:
  - Can I swim with the watch on?
  - What does E4 on the coffee maker mean?
  - 收到的商品损坏了怎么办？
steps:
  - id: found
    type: search
    collection: Sample shop
    passages: 3
  - id: answer
    type: llm
    instructions: >-
      Answer the question from the passages alone, briefly and in the language of the question.
      End with the source of each passage that you used, in brackets.
      If the passages do not hold the answer, say that the documents do not cover it.
    prompt: |-
      {% for passage in found %}[{{ passage.source }}]
      {{ passage.text }}

      {% else %}No passage fits.

      {% endfor %}Question: {{ input }}
    note: With no chat model connected, the fallback shows the best passage as it is.
    fallback: |-
      {% for passage in found limit: 1 %}{{ passage.text }}

      [{{ passage.source }}]{% else %}The documents do not cover that.{% endfor %}
