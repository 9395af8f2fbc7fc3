flowloom: 1
name: Weather, with approval
description: An agent looks up the weather, but only after you have approved, edited or rejected its call.
samples:
  - What is the weather like in Lisbon?
  - Do I need an umbrella in London today?
  - 上海今天天气怎么样？
steps:
  - id: forecaster
    type: agent
    instructions: >-
      You report the weather. Always look it up with get_weather, and never guess.
      Answer in one or two sentences, in the user's language.
    tools: [get_weather]
    approve: [get_weather]
    memory: true
