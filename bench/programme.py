"""Which jobs are shown where, and the order in which they run. Jobs are known here by name."""

# fmt: off
PAGE = {
    "The three kernels": [
        "count", "count_million", "ppmi", "words", "k_100", "documents", "pairs_high",
        "uniform_sparse", "embeddings", "embeddings_pairs",
    ],
    "Small inputs and single queries": [
        "small_ppmi", "small_documents", "small_dense", "embeddings_among", "top_singly",
    ],
    "Whole jobs": [
        "near_duplicates", "contained", "link", "graph", "svd_plays", "vectors", "best_match",
        "bm25_index", "bm25_batch",
    ],
    "Text": ["tfidf", "text_default", "text_pattern", "collocations", "load_word2vec"],
}
ON_THE_PAGE = [name for names in PAGE.values() for name in names]
README = [
    "count", "ppmi", "tfidf", "words", "documents", "embeddings", "pairs_high", "near_duplicates",
    "link", "bm25_batch",
]
# These are also measured on a tenth of the input, and for an AVX2 build.
MAIN = ["count", "ppmi", "tfidf", "words", "documents", "pairs_high", "embeddings", "svd"]

# A run may be cut short, so it begins with these, and goes on to the rest of the page.
FIRST = [
    *PAGE["The three kernels"], *PAGE["Small inputs and single queries"],
    "near_duplicates", "contained", "link", "graph", "svd_plays",
    "unsorted", "groups_wide", "groups_limited", "k_limited", "index_float16", "index_int8",
    "shingles_query", "shingles_save", "study_stopped", "text_sentences", "text_spaces",
    "text_alphanumeric", "unknown_name", "start_articles_empty", "start_articles_full",
    "tfidf", *(f"growth_{name}" for name in MAIN),
]
STARTS = [
    "start_import", "start_search_cold", "start_search_peer", "start_articles_empty",
    "start_articles_full",
]
ORDER = list(dict.fromkeys([*FIRST, *README, *ON_THE_PAGE, *STARTS, *MAIN, "avx2"]))

# At the full size, these peers take long. Only --peers=all gives them the whole.
ON_A_TENTH = {
    "svd", "vectors", "subwords", "collocations", "count_15", "study_phrases", "text_letters",
    "text_accents", "text_hashing", "text_stems",
}
SLOW_PEERS = {
    ("collocations", "NLTK"), ("words", "scikit-learn"), ("documents", "scikit-learn"),
    ("subwords", "gensim's fastText"),
}
# fmt: on
