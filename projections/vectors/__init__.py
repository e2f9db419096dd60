"""Search by meaning. numpy, onnxruntime and hnswlib are imported only by those who need them."""
