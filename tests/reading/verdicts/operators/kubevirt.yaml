# Model-labelled objects; test_operators.py describes the format.
degraded:
  a machine that finds no node: {is: kubevirt.io VirtualMachine, status: {printableStatus: ErrorUnschedulable, conditions: [Ready=False GuestNotRunning, PodScheduled=False Unschedulable]}}
  a stock boot source without an image: {is: cdi.kubevirt.io DataSource, problem: false, metadata: {labels: {app.kubernetes.io/managed-by: ssp-operator}}, status: {conditions: ["Ready=False NotFound: PVC not found"]}}
suspended:
  a stopped machine: {is: kubevirt.io VirtualMachine, status: {printableStatus: Stopped, conditions: ["Ready=False VMINotExists: VMI does not exist"]}}
  a volume that waits for its machine: {is: cdi.kubevirt.io DataVolume, status: {phase: WaitForFirstConsumer, conditions: [Bound=False Pending, Ready=False]}}
healthy:
  a machine that cannot move: {is: kubevirt.io VirtualMachineInstance, status: {phase: Running, conditions: [Ready=True, "LiveMigratable=False DisksNotLiveMigratable: cannot migrate it"]}}
  a volume that has been filled: {is: cdi.kubevirt.io DataVolume, status: {phase: Succeeded, conditions: [Bound=True, Ready=True, Running=False Completed]}}
none:
  a storage profile: {is: cdi.kubevirt.io StorageProfile, status: {storageClass: fast}}
