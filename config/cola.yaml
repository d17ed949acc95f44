# yaml-language-server: $schema=study.schema.json
name: cola
description: >-
  Is a sentence acceptable English? A small pretrained encoder, fine-tuned whole or with its new head alone,
  in a cross-validation on CoLA, with the learning rate tuned within each fold.

data:
  train: # a TSV file with no header, from the catalogue of public data: the sentence is column 4, its label column 2
    source: "catalogue:nyu-mll/CoLA-baselines/acceptability_corpus/cola_public/raw/in_domain_train.tsv#4"
    target: "catalogue:nyu-mll/CoLA-baselines/acceptability_corpus/cola_public/raw/in_domain_train.tsv#2"

defaults:
  split: {folds: 4, stratify: true, dev: 0.1} # the dev data comes from each fold's training part
  train:
    toolkit: huggingface
    task: classify
    model: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
    epochs: 2
    batch_sentences: 32
    warmup: 30
    max_length: 20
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
  learning_rate: {class: tuned, stage: train, levels: [0.0002, 0.003]}
  fold: {class: arbitrary, stage: split, levels: [1, 2, 3, 4]}
