# yaml-language-server: $schema=study.schema.json
name: demo
description: >-
  A tiny Sockeye on a generated corpus, made by a small model-written grammar.
  It shows the pipeline at work; its scores say nothing about real text.
language: en

data: # paths count from this file's folder
  train: {source: ../resources/demo/train.complex, target: ../resources/demo/train.simple}
  dev: {source: ../resources/demo/dev.complex, target: ../resources/demo/dev.simple}
  test:
    source: ../resources/demo/test.complex
    references:
      - ../resources/demo/test.simple.0
      - ../resources/demo/test.simple.1
      - ../resources/demo/test.simple.2
      - ../resources/demo/test.simple.3

defaults: # what every run does unless a factor changes it
  bpe: {merges: 500}
  train:
    toolkit: sockeye3 # for a GPU, add 'device: cuda'
    updates: 400
    checkpoint_interval: 200
    layers: 1
    size: 48
    heads: 4
    feed_forward: 96
    dropout: 0
    label_smoothing: 0
    learning_rate: 0.005
    warmup: 50
    batch_words: 512
    min_count: 12 # rarer pieces become <unk>
    memory: 2GB # asked for on a cluster
    time: 20m
  translate: {beam: 3, memory: 2GB, time: 10m}
  evaluate: {metrics: [sari, bleu]}

factors: # fully crossed; the first level is the baseline
  text:
    class: methodological # compare these
    stage: tokenise
    levels:
      original: {tokeniser: none}
      tokenised: {tokeniser: moses}
  seed:
    class: arbitrary # average over these
    stage: train
    levels: [1, 2, 3]
  cleanup:
    class: methodological
    stage: postprocess
    levels:
      joined: {steps: [join-bpe]}
      no-unk: {steps: [join-bpe, remove-unk]}
      detokenised: {steps: [join-bpe, detokenise]}
      both: {steps: [join-bpe, remove-unk, detokenise]}
  sacrebleu:
    class: incidental # control these
    stage: evaluate
    levels:
      "2.6.0": {env: sacrebleu260}
      "2.0.0": {env: sacrebleu200}
