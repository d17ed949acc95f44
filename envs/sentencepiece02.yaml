# SentencePiece.
channels:
  - conda-forge
dependencies:
  - python=3.11.17
  - pip
  - pip:
      - sentencepiece==0.2.3
