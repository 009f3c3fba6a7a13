# Model-labelled objects; test_operators.py describes the format.
degraded:
  a topic that cannot shrink: {is: kafka.strimzi.io KafkaTopic, says: partitions, status: {conditions: ["Ready=False NotSupported: Decreasing partitions not supported"]}}
  a connector with a failed task: {is: kafka.strimzi.io KafkaConnector, status: {conditions: [Ready=True], connectorStatus: {connector: {state: RUNNING}, tasks: [{state: FAILED}]}}}
progressing:
  a rebalance under way: {is: kafka.strimzi.io KafkaRebalance, status: {conditions: [Rebalancing=True]}}
suspended:
  a proposal that waits for approval: {is: kafka.strimzi.io KafkaRebalance, status: {conditions: [ProposalReady=True]}}
healthy:
  a cluster with advice: {is: kafka.strimzi.io Kafka, status: {conditions: [Warning=True KafkaStorage, Ready=True], autoRebalance: {state: Idle}}}
none:
  a node pool: {is: kafka.strimzi.io KafkaNodePool, status: {replicas: 3, nodeIds: [0, 1, 2], conditions: []}}
  a template for rebalances: {is: kafka.strimzi.io KafkaRebalance, metadata: {annotations: {strimzi.io/rebalance-template: "true"}}}
