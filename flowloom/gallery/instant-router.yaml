flowloom: 1
name: Instant router
description: >-
  A help desk for a sample shop. A router reads what a message means and sends it to the order, product or refund
  branch. It needs no key.
samples:
  - Has my parcel left yet?
  - How much are the headphones?
  - This thing is broken and I want my money back
  - Who won the football last night?
  - 我的包裹到哪里了？
steps:
  - id: language
    type: code
    source: |
      # Answer in Chinese or in English?
      "zh" if any("一" <= letter <= "龥" for letter in input[:500]) else "en"
  - id: desk
    type: parallel
    router: {by: meaning, pick: one, message: "{{ input }}"}
    branches:
      - name: order
        description: Where an order is and when it will arrive
        examples:
          - Where is my order?
          - When will my package be delivered?
          - Can I have the tracking number?
          - I am still waiting for what I bought last week
          - Has it been shipped?
          - 我的订单到哪了？
          - 快递什么时候能送到？
          - 发货了吗？
          - 买的东西还没收到
        steps:
          - {id: orders, type: tool, tool: list_orders}
          - id: order_answer
            type: template
            text: |-
              {% if language == "en" %}Your latest orders:{% else %}您最近的订单：{% endif %}
              {% for each in orders limit: 5 %}
              - **{{ each.order_id }}** {% if language == "zh" %}{{ each.product_zh }}：
                {%- case each.status %}{% when "unpaid" %}待付款{% when "paid" %}已付款，待发货
                {%- when "shipped" %}已发货，预计 {{ each.expected_on }} 送达
                {%- when "delivered" %}已送达{% else %}已退款{% endcase %}
                {%- else %}{{ each.product }}: {{ each.status }}
                {%- if each.status == "shipped" %}, expected on {{ each.expected_on }}{% endif %}
                {%- endif %}
              {%- endfor %}
      - name: product
        description: What the shop sells, what it costs and whether it is in stock
        examples:
          - What does the keyboard cost?
          - Do you sell smart watches?
          - Is this item in stock?
          - What features does this model have?
          - Do you have it in another colour or size?
          - Can you recommend something to buy?
          - 这个键盘多少钱？
          - 你们有智能手表卖吗？
          - 这款商品还有货吗？
        steps:
          - {id: found, type: tool, tool: search_products, arguments: {query: "{{ input }}"}}
          - id: product_answer
            type: template
            text: |-
              {% assign products = found.shop_sells | default: found.products -%}
              {% if found.found == 0 %}{% if language == "en" %}I could not find that product. We sell:
              {% else %}没有找到这件商品。我们有：
              {% endif %}{% endif -%}
              {% for each in products -%}
              {% if language == "zh" %}- **{{ each.name_zh }}**：{{ each.price }} 美元，库存 {{ each.stock }} 件
              {% else %}- **{{ each.name }}**: ${{ each.price }}, {{ each.stock }} in stock
              {% endif %}{% endfor %}
      - name: refund
        description: Returning something or getting a refund
        examples:
          - I would like a refund
          - How do I return an item?
          - It arrived damaged, can I send it back?
          - Please cancel the purchase and pay me back
          - It does not work and I do not want it any more
          - 我要退款
          - 怎么办理退货？
          - 尺码不合适想换货
          - 东西坏了，不想要了
        steps:
          - {id: policy, type: tool, tool: refund_policy}
          - id: refund_answer
            type: template
            text: '{% if language == "en" %}{{ policy.policy }}{% else %}{{ policy.policy_zh }}{% endif %}'
      - name: other
        otherwise: true
        steps:
          - id: sorry
            type: template
            text: >-
              {% if language == "en" %}Sorry, I can only help with orders, products and refunds.
              {%- else %}抱歉，我只能回答订单、商品和退款方面的问题。{% endif %}
