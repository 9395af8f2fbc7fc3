flowloom: 1
name: Email, with approval
description: A model drafts an email. Reject it with a comment and it is redrafted, until you approve it. Nothing is sent.
samples:
  - Ask my landlord to fix the dripping kitchen tap.
  - Politely turn down an invitation to speak on Friday.
  - 给经理写一封邮件，申请下周一休假。
steps:
  - id: drafts
    type: repeat
    max_rounds: 10
    until:
      - {value: "{{ review.approved }}", op: equals, to: true}
    result: "{{ review.value }}"
    steps:
      - id: draft
        type: llm
        instructions: Write a whole short email, with a subject, a greeting and a body, in the language of the request.
        prompt: |-
          Request: {{ input }}
          {%- if round > 1 %}

          This draft was turned down:
          {{ review.value }}

          Write a better one that follows every comment:
          {%- for earlier in rounds %}
          - {{ earlier.review.comment | default: "Try other wording." }}
          {%- endfor %}
          {%- endif %}
      - id: review
        type: approval
        message: Is this email good? Reject it with a comment to get a new draft.
        on_reject: continue
