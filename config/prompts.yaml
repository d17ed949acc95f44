# yaml-language-server: $schema=study.schema.json
name: prompts
description: >-
  Two small pretrained models simplify sentences of ASSET, with no training. As in BLESS (Kew et al. 2023), the
  wording of the prompt and the draw of the few-shot examples are luck, to be averaged away.

data:
  train: asset-valid # where the examples come from
  test: {set: asset, lines: 1-48}

defaults:
  train: {toolkit: prompt}
  translate: {shots: 2, max_new_tokens: 60, batch_size: 16}
  evaluate: {metrics: [sari], env: installed}

factors:
  model:
    class: methodological
    stage: train
    levels:
      flan-t5-small: {model: google/flan-t5-small, revision: 0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab}
      smollm2: {model: HuggingFaceTB/SmolLM2-135M-Instruct, revision: 12fd25f77366fa6b3b4b768ec3050bf629380bac}
  prompt:
    class: arbitrary
    stage: translate
    levels: # model-written
      short: {prompt: "Simplify: {source}"}
      labelled: {prompt: "Complex: {source}\nSimple:"}
      words: {prompt: "Say this in easier words: {source}"}
      reader: {prompt: "Rewrite the sentence for a child.\n{source}"}
  seed:
    class: arbitrary
    stage: translate
    setting: example_seed
    levels: [1, 2, 3]
