# Model-labelled objects; test_operators.py describes the format.
degraded:
  last night's backup: {is: velero.io Backup, status: {phase: PartiallyFailed, errors: 2, completionTimestamp: "2026-01-01T02:00:00Z"}}
  last week's backup: {is: velero.io Backup, problem: false, status: {phase: Failed, completionTimestamp: "2025-12-24T02:00:00Z"}}
  a backup that was refused: {is: velero.io Backup, says: no such location, status: {phase: FailedValidation, validationErrors: [There is no such location]}}
  a backup that will end badly: {is: velero.io Backup, status: {phase: FinalizingPartiallyFailed}}
  a location out of reach: {is: velero.io BackupStorageLocation, says: access denied, status: {phase: Unavailable, message: "The location is unavailable: access denied"}}
progressing:
  an upload that has not begun: {is: velero.io DataUpload, status: {phase: Accepted}}
healthy:
  a backup with warnings: {is: velero.io Backup, status: {phase: Completed, warnings: 3, completionTimestamp: "2026-01-01T02:00:00Z"}}
  a schedule: {is: velero.io Schedule, status: {phase: Enabled}}
  a repository whose maintenance once failed: {is: velero.io BackupRepository, status: {phase: Ready, recentMaintenance: [{result: Failed}, {result: Succeeded}]}}
none:
  a location for snapshots: {is: velero.io VolumeSnapshotLocation}
