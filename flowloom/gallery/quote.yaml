flowloom: 1
name: Quote
description: Four agents look up details, stock, promotions and shipping at the same time, and one step writes the quote.
samples:
  - What would three travel backpacks cost me?
  - Give me a quote for the wireless headphones.
  - 两台咖啡机一共多少钱？
steps:
  - id: facts
    type: parallel
    branches:
      - name: details
        steps:
          - id: details
            type: agent
            instructions: Call get_product_detail, then give the product's description and price in one sentence.
            tools: [get_product_detail]
      - name: stock
        steps:
          - id: stock
            type: agent
            instructions: Call check_inventory, then say in one sentence whether enough is in stock.
            tools: [check_inventory]
      - name: promotions
        steps:
          - id: promotions
            type: agent
            instructions: Call calculate_promotions, then give the discount and the total in one sentence.
            tools: [calculate_promotions]
      - name: shipping
        steps:
          - id: shipping
            type: agent
            instructions: Call estimate_shipping, then give the cost and the days of shipping in one sentence.
            tools: [estimate_shipping]
  - id: quote
    type: llm
    instructions: You write a short quote for a shop's customer, in the customer's language. Use only the facts given.
    prompt: |-
      Product: {{ details }}
      Stock: {{ stock }}
      Promotions: {{ promotions }}
      Shipping: {{ shipping }}

      The customer asked: {{ input }}
