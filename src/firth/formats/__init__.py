"""Files that firth writes and reads back: models, word2vec and GloVe."""
