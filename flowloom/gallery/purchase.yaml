flowloom: 1
name: Purchase
description: Four agents in a chain check the stock, place the order, pay and arrange delivery in the sample shop.
samples:
  - I want to buy two mechanical keyboards.
  - Please order a desk lamp for me.
  - 我要买一个智能手表。
steps:
  - id: stock
    type: agent
    instructions: >-
      You check the stock for a purchase. Call check_inventory, then say in one sentence which product and how many
      the customer wants, and whether there is enough. Write in the customer's language.
    prompt: |-
      {{ input }}

      How many are in stock, and is that enough?
    tools: [check_inventory]
  - id: order
    type: agent
    instructions: >-
      You place the order. If there is enough stock, call create_order once and give the order number and the total.
      If not, call no tool and say that no order was placed. Write in the customer's language.
    prompt: |-
      {{ transcript }}

      If there is enough, place the order. What is its order number, and the total?
    tools: [create_order]
  - id: payment
    type: agent
    instructions: >-
      You take the payment. If an order was just placed, call pay_order with its number and say that it is paid.
      If not, call no tool and say that there is nothing to pay. Write in the customer's language.
    prompt: |-
      {{ transcript }}

      If an order was placed, pay for it. What is its order number, and is it paid?
    tools: [pay_order]
  - id: delivery
    type: agent
    instructions: >-
      You arrange delivery. If the order was paid, call confirm_delivery with its number, then tell the customer what
      they bought, the total and when it arrives. If not, call no tool and tell them why nothing was bought.
      Write in the customer's language.
    prompt: |-
      {{ transcript }}

      If the order is paid, arrange its delivery. What was bought, and when does it arrive?
    tools: [confirm_delivery]
