flowloom: 1
name: Supervisor
description: A supervisor hands one task at a time to a shop worker or a maths worker, reads the result, and decides what comes next.
samples:
  - What do a smart watch and a coffee maker cost together?
  - If four friends share the price of the wireless headphones, what does each pay?
  - 三个旅行背包按原价一共多少钱？
steps:
  - id: team
    type: repeat
    max_rounds: 6
    until:
      - {value: "{{ supervisor.next }}", op: equals, to: finish}
    on_cap: continue
    steps:
      - id: supervisor
        type: llm
        instructions: |-
          You lead two workers. Read what has been done, and choose who works next:
          - shop looks up products, prices and stock.
          - maths does arithmetic on numbers that are already known.
          - finish, as soon as the user's question can be answered.
        prompt: "{{ transcript }}"
        fields:
          - {name: next, type: choice, options: [shop, maths, finish]}
          - {name: task, type: text, description: "What that worker must do, with all the names and numbers it needs"}
    between:
      - id: hand_over
        type: parallel
        router: {by: rules, pick: one}
        branches:
          - name: shop
            when:
              - {value: "{{ supervisor.next }}", op: equals, to: shop}
            steps:
              - id: shop_worker
                type: agent
                instructions: Look the facts up with your tools, and report them in one sentence.
                prompt: "{{ supervisor.task }}"
                tools: [search_products, get_product_detail, check_inventory]
          - name: maths
            otherwise: true
            steps:
              - id: maths_worker
                type: agent
                instructions: Use a tool for every calculation, and report the result in one sentence.
                prompt: "{{ supervisor.task }}"
                tools: [add, multiply, divide]
  - id: answer
    type: llm
    instructions: >-
      Answer the user's question briefly, in their language, from what the workers found.
      If something is still unknown, say so.
    prompt: "{{ transcript }}"
