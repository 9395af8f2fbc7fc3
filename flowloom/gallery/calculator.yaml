flowloom: 1
name: Calculator
description: One agent works a sum out with tools for adding, multiplying and dividing. The line under its answer counts the model calls.
samples:
  - What is 1234 times 56?
  - Add 3 and 4, then multiply the result by 12.
  - 144 除以 12 等于多少？
steps:
  - id: calculator
    type: agent
    instructions: >-
      You do arithmetic. Use a tool for every calculation, one at a time, and never work a number out yourself.
      Then give the result in one sentence, in the user's language.
    tools: [add, multiply, divide]
    memory: true
