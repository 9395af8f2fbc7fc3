flowloom: 1
name: Report writer
description: A planner lists the sections of a report, a worker writes each, three at a time, and they are joined in order.
samples:
  - How bees make honey
  - The pros and cons of electric cars
  - 中国茶的历史
steps:
  - id: plan
    type: llm
    instructions: Plan a short report on the user's topic, with three to five sections. Write in the language of the topic.
    fields:
      - name: sections
        type: objects
        fields:
          - {name: name, type: text, description: The section's title}
          - {name: description, type: text, description: "What it covers, in one sentence"}
  - id: sections
    type: for_each
    items: "{{ plan.sections }}"
    concurrency: 3
    steps:
      - id: write
        type: llm
        instructions: Write one section of a report as a single paragraph with no title, in the language of the topic.
        prompt: |-
          Topic: {{ input }}
          Section: {{ item.name }}
          It covers: {{ item.description }}
      - id: titled
        type: template
        text: |-
          ## {{ item.name }}

          {{ write }}
  - id: report
    type: template
    text: |-
      # {{ input }}
      {%- for section in sections %}

      {{ section }}
      {%- endfor %}
