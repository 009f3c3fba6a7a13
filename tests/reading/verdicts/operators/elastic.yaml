# Model-labelled objects; test_operators.py describes the format.
healthy:
  a search cluster with a stalled old operation: {is: elasticsearch.k8s.elastic.co Elasticsearch, status: {health: green, phase: Ready, inProgressOperations: {downscale: {nodes: [{shutdownStatus: STALLED}]}}}}
