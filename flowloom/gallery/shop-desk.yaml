flowloom: 1
name: Shop desk
description: >-
  A model splits a mixed question among order, product and refund agents, runs only those that are needed, and merges
  their answers.
samples:
  - Where is order 1002, and is the smart watch in stock?
  - What are your rules for refunds?
  - 我的订单 1002 到哪里了？咖啡机多少钱？
steps:
  - id: desk
    type: parallel
    router: {by: model, pick: many}
    branches:
      - name: order
        description: The customer's orders, their status and where a parcel is
        examples: ["Has my parcel left yet?"]
        steps:
          - id: order_agent
            type: agent
            instructions: You answer questions about a shop's orders. Look the facts up with your tools. Be brief.
            tools: [list_orders, get_order_detail, get_shipping_trace]
            memory: true
      - name: product
        description: Products, their prices and their stock
        examples: ["Do you sell headphones?"]
        otherwise: true
        steps:
          - id: product_agent
            type: agent
            instructions: You answer questions about a shop's products. Look the facts up with your tools. Be brief.
            tools: [search_products, get_product_detail, check_inventory]
            memory: true
      - name: refund
        description: Refunds, returns and the rules for them
        examples: [I want my money back.]
        steps:
          - id: refund_agent
            type: agent
            instructions: >-
              You handle a shop's refunds. Look the facts up with your tools, and make a refund only when the customer
              asks for one. Be brief.
            tools: [create_refund, get_refund_status, refund_policy]
            memory: true
  - id: reply
    type: llm
    instructions: You write one short, friendly answer to a shop's customer, in their language. Use only the notes.
    prompt: |-
      Notes:
      {% for note in desk %}- {{ note[1] }}
      {% endfor %}
      The customer asked: {{ input }}
