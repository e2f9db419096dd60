"""Search by words: BM25 in Tantivy, over tokens that we make ourselves."""
