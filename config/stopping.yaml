# yaml-language-server: $schema=study.schema.json
name: stopping
description: >-
  Seeds are added until each system is known to differ from the baseline, or to be within the margin of it.
  It runs a small script on the demo's generated corpus, and needs no conda.

data:
  train: {source: ../resources/demo/train.complex, target: ../resources/demo/train.simple}
  test:
    source: ../resources/demo/test.complex
    references: [../resources/demo/test.simple.0, ../resources/demo/test.simple.1]

defaults:
  train:
    toolkit: command
    command: [python, ../resources/own-command/experiment.py, train, --seed, "{seed}", --pairs, "{pairs}",
              --source, "{train_source}", --target, "{train_target}", --model, "{model}"]
    files: [../resources/own-command/experiment.py]
  translate:
    command: [python, ../resources/own-command/experiment.py, decode,
              --model, "{model}", --source, "{source}", --output, "{output}"]
    files: [../resources/own-command/experiment.py]
  evaluate: {env: installed, metrics: [sari]}

stopping: {factor: seed, metric: sari, margin: 2.5} # the smallest difference that matters

factors:
  system:
    class: methodological
    stage: train
    levels: # the first is the baseline
      baseline: {options: {pairs: 60}}
      winner: {options: {pairs: 400}}
      equal: {options: {pairs: 61}}
      close: {options: {pairs: 80}}
  seed: # the budget, used in this order
    class: arbitrary
    stage: train
    levels: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]
