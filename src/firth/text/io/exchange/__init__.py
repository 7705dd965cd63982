"""The files of other tools: word2vec's vectors and GloVe's counts."""
