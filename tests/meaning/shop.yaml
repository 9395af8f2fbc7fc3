# A shop's router, and messages for it. Written and labelled by a model.
branches:
  order:
    description: Where an order is, and when it arrives
    en: [Where is my order?, Has my parcel left yet?, When will the delivery arrive?, Show me the tracking number]
    zh: [我的订单到哪里了, 包裹发出来了吗, 快递什么时候送到]
  product:
    description: What we sell, prices and stock
    en: [Do you sell headphones?, How much does this laptop cost?, Is the blue jacket in stock?, Tell me about its features]
    zh: [你们卖耳机吗, 这台笔记本多少钱, 蓝色外套有货吗]
  refund:
    description: Returns, exchanges and refunds
    en: [I want a refund, How do I return this item?, It came broken and I want my money back, Can I exchange it?]
    zh: [我要退款, 怎么退货, 东西坏了想换一个]
messages:
  en:
    order:
      - Still waiting for the courier
      - Track the package please
      - Any news on the shipment?
      - I bought something last week and nothing has turned up
      - Was it dispatched?
      - The postman never brought the box
      - What's the status of purchase 1042?
      - shipping seems delayed
      - Will it get here before Friday?
      - Which carrier are you using for my package?
    product:
      - Any wireless earbuds available?
      - What's the price of a keyboard?
      - I'm looking for a warm coat
      - Which colours does the backpack come in?
      - Recommend a cheap tablet
      - Got any bluetooth speakers?
      - What are the specs of that monitor?
      - How long does the battery last on the smartwatch?
      - do you carry running shoes in size 42
      - Is there a discount on cameras?
    refund:
      - Please reimburse me
      - The screen was cracked, give me the cash I paid
      - I'd like to send these shoes back
      - Wrong size, could you swap them?
      - You charged me twice, repay the difference
      - This thing is defective
      - What is your returns policy?
      - I changed my mind and need to be repaid
      - I demand compensation for the faulty kettle
      - Can I get a replacement?
    other:
      - What's the weather like tomorrow?
      - Tell me a joke
      - Who won the World Cup?
      - Write a poem about the sea
      - How do I cook rice?
      - What is the capital of Peru?
      - Explain quantum physics
      - I have a headache
      - hello
      - Translate good morning into German
      - My cat keeps scratching the sofa
      - Who should I vote for?
      - Fix my Python script
      - Are you a robot?
      - asdfgh
  zh:
    order: [物流信息查一下, 买的东西怎么还没收到, 寄出没有, 帮我查查运单号, 配送还要几天, 上周下的单一直没动静, 明天能送达不, 派件员在哪]
    product: [有没有无线键盘, 手机什么价格, 推荐一款便宜的平板, 背包都有哪些颜色, 这个音箱还有库存不, 显示器的参数是什么, 想买一双跑鞋, 手表续航多久]
    refund: [把钱还给我, 屏幕碎了，请赔偿, 尺码不对能调换吗, 不想要了，能退吗, 质量太差，申请售后, 多扣的费用请返还, 收到的是次品, 七天无理由怎么办理]
    other: [明天天气怎么样, 讲个笑话, 谁赢了世界杯, 写一首关于大海的诗, 红烧肉怎么做, 秘鲁的首都是哪里, 解释一下量子力学, 我头疼, 你好, 你是机器人吗, 我的猫总是抓沙发, 帮我改一下代码]
  more:
    order: ["Où est mon colis ?", "¿Cuándo llega mi pedido?", "Wann kommt meine Lieferung?", "Где моя посылка?", 荷物はいつ届きますか, donde esta mi paquete]
    product: ["Vendez-vous des claviers sans fil ?", "¿Cuánto cuesta esta tableta?", "Haben Sie Kopfhörer auf Lager?", "Сколько стоит ноутбук?", "Quanto costa questa giacca?"]
    refund: [Je veux être remboursé, Quiero que me devuelvan el dinero, Ich will mein Geld zurück, 返金してください, Quero devolver este produto]
    other: ["Quel temps fait-il demain ?", Cuéntame un chiste, "Wer hat die Wahl gewonnen?", Напиши стихотворение о море, Comment faire cuire du riz]
