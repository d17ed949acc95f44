# yaml-language-server: $schema=study.schema.json
name: cola
description: >-
  Is a sentence acceptable English? A small pretrained encoder, fine-tuned whole or with its new head alone,
  in a cross-validation on CoLA, with the learning rate tuned within each fold.

data:
  train: # a TSV file with no header, from the catalogue of public data: the sentence is column 4, its label column 2
    source: "catalogue:nyu-mll/CoLA-baselines/acceptability_corpus/cola_public/raw/in_domain_train.tsv#4"
    target: "catalogue:nyu-mll/CoLA-baselines/acceptability_corpus/cola_public/raw/in_domain_train.tsv#2"
    lines: 1-3600 # of 8,551, so that two cores will do

defaults:
  split: {folds: 3, stratify: true, dev: 0.1} # the dev data comes from each fold's training part
  train:
    toolkit: huggingface
    task: classify
    model: distilbert/distilbert-base-uncased
    revision: 12040accade4e8a0f71eabdb258fecc2e7e948be
    epochs: 1
    batch_sentences: 16
    by_length: true
    warmup: 10
  translate: {batch_size: 64, checkpoint: last}
  evaluate: {metrics: [mcc], env: installed}

tuning: {metric: mcc}

factors:
  method:
    class: methodological
    stage: train
    levels:
      head: {freeze: true}
      whole: {freeze: false}
  learning_rate: {class: tuned, stage: train, levels: [0.00007, 0.002]}
  fold: {class: arbitrary, stage: split, levels: [1, 2, 3]}
