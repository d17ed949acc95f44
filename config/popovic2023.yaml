# yaml-language-server: $schema=study.schema.json
# The paper's grid at its real size: 46 models, for GPUs. `--example popovic2023-small` runs on a CPU.
# "ours" marks each setting that the paper does not give.
name: popovic2023
description: >-
  The experiments of Popović, Arvan, Parde and Belz (2023): two LSTMs and two Transformers that simplify
  text, trained, decoded and scored again under varying conditions.
language: en

data:
  # EW-SEW: save data/train.en and data/train.sen of github.com/senisioi/NeuralTextSimplification here.
  train: {source: ew-sew/train.en, target: ew-sew/train.sen}
  dev:
    source: catalogue:senisioi/NeuralTextSimplification/data/dev.en
    target: catalogue:senisioi/NeuralTextSimplification/data/dev.sen
  test: nts
  drop_overlap: false # the training data stays as published, even if it repeats test sentences

defaults:
  entities: {tagger: spacy} # applies to the LSTMs alone; the tagger is ours
  train: {device: cuda, memory: 16GB, time: 1d}
  translate: {beam: 5, checkpoint: perplexity} # for the Transformers, ours
  evaluate: {scorer: nltk, metrics: [sari-nts, bleu-nts]}

published: # rows 1 and 10 of Table 3 in Popović et al. (2023); the released outputs score the same
  by: Nisioi et al. (2017)
  scores:
    - {system: lstm, vectors: none, sari-nts: 30.65, bleu-nts: 84.51}
    - {system: lstm, vectors: w2v, sari-nts: 31.11, bleu-nts: 87.50}

design: one-at-a-time # each system, and then each single change of its conditions
always_cross: [system, vectors, subwords, text, cleanup]

factors:
  system:
    class: methodological
    stage: train
    levels:
      lstm: # OpenNMT-py in place of the Lua OpenNMT is ours
        toolkit: opennmt
        env: opennmt2-torch29
        layers: 2
        size: 500
        dropout: 0.3
        optimiser: sgd
        learning_rate: 1
        decay: 0.7
        decay_after: 7
        epochs: 14
        batch_sentences: 64
        vocabulary: 50000
        max_length: 80
        options: {global_attention: general, input_feed: 1, max_grad_norm: 5, param_init: 0.1}
      sockeye1: # ours, with Sockeye 3's defaults for the rest
        toolkit: sockeye1 # MXNet runs on no GPU newer than a V100 or a T4; elsewhere add 'device: cpu'
        updates: 100000
        checkpoint_interval: 2000
        warmup: 4000
        options: {max-num-checkpoint-not-improved: 8}
      sockeye3: # ours, with Sockeye 3's defaults for the rest
        toolkit: sockeye3
        env: sockeye3-torch29
        updates: 100000
        checkpoint_interval: 2000
        warmup: 4000
        options: {max-num-checkpoint-not-improved: 8}
  vectors:
    class: methodological
    stage: embed
    levels:
      none: {}
      w2v: # save the Google News vectors here; the window, the epochs and the normalising are ours
        pretrained: GoogleNews-vectors-negative300.bin.gz
        size: 200
        memory: 8GB
  subwords:
    class: methodological
    stage: bpe
    levels:
      words: {merges: 0}
      bpe: {merges: 32000} # the number is ours
  text:
    class: methodological
    stage: tokenise
    levels:
      original: {tokeniser: none}
      tokenised: {tokeniser: moses} # the tokeniser is ours
  cleanup:
    class: methodological
    stage: postprocess
    levels:
      as-decoded: {steps: []} # with BPE joined
      no-unk: {steps: [remove-unk]}
      detokenised: {steps: [detokenise]}
      both: {steps: [remove-unk, detokenise]}
  seed: # ours: the released LSTM configuration's, then the numbers of the runs in Table 6
    class: arbitrary
    stage: train
    levels: [3435, 0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
             24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 41]
  repeat: # the model is trained again
    class: incidental
    stage: train
    levels: [1, 2, 3]
  batch_size: # the output is generated again; that the batch size is what differs is ours
    class: incidental
    stage: translate
    levels: [30, 16, 64]
  nltk: # the output is scored again; the versions are ours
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
    seed: [0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
           25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 41]
  - vectors: w2v
    seed: [0, 1, 2, 3, 4, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
           25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 41]
