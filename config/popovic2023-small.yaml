# yaml-language-server: $schema=study.schema.json
# popovic2023 shrunk to run on a CPU with public data alone: the same factors, with less of everything.
name: popovic2023-small
description: >-
  The design of Popović, Arvan, Parde and Belz (2023), with tiny models and a short seed search. It has a
  row for each row of their Table 3; its scores are not comparable with theirs.
language: en

data: # the paper's dev set, which has each source 8 times, stands in for EW-SEW
  train:
    source: catalogue:senisioi/NeuralTextSimplification/data/dev.en
    target: catalogue:senisioi/NeuralTextSimplification/data/dev.sen
    lines: 1-15600
  dev:
    source: catalogue:senisioi/NeuralTextSimplification/data/dev.en
    target: catalogue:senisioi/NeuralTextSimplification/data/dev.sen
    lines: 15841-16000
  test: nts

defaults:
  entities: {tagger: spacy} # applies to the LSTMs alone
  train: {device: cpu}
  translate: {beam: 5, checkpoint: perplexity}
  evaluate: {scorer: nltk, metrics: [sari-nts, bleu-nts]}

design: one-at-a-time # each system, and then each single change of its conditions
always_cross: [system, vectors, subwords, text, cleanup]

factors:
  system:
    class: methodological
    stage: train
    levels:
      lstm:
        toolkit: opennmt
        layers: 1
        size: 64
        dropout: 0
        optimiser: adam # SGD would need more updates than this study has
        learning_rate: 0.01
        updates: 1200
        checkpoint_interval: 300
        batch_sentences: 32
        vocabulary: 500 # it copies the other words by attention
        max_length: 40
        # With the paper's attention and initialisation, so small a model is slow to learn where to attend.
        options: {global_attention: mlp, param_init: 0, param_init_glorot: true}
      sockeye1:
        toolkit: sockeye1
        updates: 2000
        checkpoint_interval: 500
        layers: 1
        size: 64
        heads: 4
        feed_forward: 128
        dropout: 0
        label_smoothing: 0
        learning_rate: 0.005
        warmup: 100
        batch_words: 1024
        min_count: 20
      sockeye3:
        toolkit: sockeye3
        updates: 2000
        checkpoint_interval: 500
        layers: 1
        size: 64
        heads: 4
        feed_forward: 128
        dropout: 0
        label_smoothing: 0
        learning_rate: 0.005
        warmup: 100
        batch_words: 1024
        min_count: 20
  vectors:
    class: methodological
    stage: embed
    levels:
      none: {}
      w2v: {pretrained: ../resources/popovic2023-small/stand-in-vectors.txt, size: 40, window: 3, epochs: 1}
  subwords:
    class: methodological
    stage: bpe
    levels:
      words: {merges: 0}
      bpe: {merges: 1000}
  text:
    class: methodological
    stage: tokenise
    levels:
      original: {tokeniser: none}
      tokenised: {tokeniser: moses}
  cleanup:
    class: methodological
    stage: postprocess
    levels:
      as-decoded: {steps: []} # with BPE joined
      no-unk: {steps: [remove-unk]}
      detokenised: {steps: [detokenise]}
      both: {steps: [remove-unk, detokenise]}
  seed:
    class: arbitrary
    stage: train
    levels: [3435, 3, 27]
  repeat: # the model is trained again
    class: incidental
    stage: train
    levels: [1, 2, 3]
  batch_size: # the output is generated again
    class: incidental
    stage: translate
    levels: [30, 16, 64]
  nltk: # the output is scored again
    class: incidental
    stage: evaluate
    levels:
      "3.2.2": {env: nltk-py27}
      "3.8.1": {env: nltk-381}
      "3.10.4": {env: nltk-py311}

exclude:
  # The LSTMs read the original words, and their output is scored as it is.
  - {system: lstm, subwords: bpe}
  - {system: lstm, text: tokenised}
  - {system: lstm, cleanup: [no-unk, detokenised, both]}
  # The Transformers read BPE, and each is trained, decoded and scored once.
  - {system: [sockeye1, sockeye3], subwords: words}
  - {subwords: bpe, vectors: w2v}
  - {subwords: bpe, repeat: [2, 3]}
  - {subwords: bpe, batch_size: [16, 64]}
  - {subwords: bpe, nltk: ["3.8.1", "3.10.4"]}
  # Only the plain LSTM has a seed search.
  - subwords: bpe
    seed: [3, 27]
  - vectors: w2v
    seed: [3, 27]
