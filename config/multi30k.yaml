# yaml-language-server: $schema=study.schema.json
#
# To grow it to a real size on a GPU, set these under 'train', and 10000 for 'merges' and 'vocabulary':
#   device: cuda, layers: 4, size: 256, feed_forward: 1024, dropout: 0.3,
#   learning_rate: 0.0005, warmup: 2000, batch_words: 4096, updates: 50000, patience: 10
name: multi30k
description: >-
  English to German image captions, with subword-nmt against SentencePiece. The model is a tiny Sockeye,
  trained for minutes: it shows how scores vary, and is no competitive system.
language: {source: en, target: de}

data: # from the catalogue of public data: downloaded once, checked and cached
  train: multi30k-train
  dev: multi30k-valid
  test:
    - {name: test_2016_flickr, set: multi30k-2016-flickr}
    - {name: test_2017_mscoco, set: multi30k-2017-mscoco}
  drop_overlap: true # no training pair shares its source with dev or test

defaults:
  tokenise: {tokeniser: moses, escape: false}
  train:
    toolkit: sockeye3
    updates: 2000
    checkpoint_interval: 500
    patience: 2 # stop sooner if so many checkpoints in a row bring no gain on the dev set
    layers: 1
    size: 96
    heads: 4
    feed_forward: 192
    dropout: 0
    label_smoothing: 0
    learning_rate: 0.003
    warmup: 200
    batch_words: 1024
  translate: {beam: 4}
  postprocess: {steps: [detokenise]} # after the subwords are joined
  evaluate: {metrics: [bleu, chrf]}

factors:
  subwords:
    class: methodological
    stage: bpe
    levels:
      subword-nmt: {merges: 3000}
      sentencepiece: {method: sentencepiece-unigram, vocabulary: 3000}
  seed:
    class: arbitrary
    stage: train
    levels: [1, 2, 3]
