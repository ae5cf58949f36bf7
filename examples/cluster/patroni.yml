# What all four members share. Their names, addresses and passwords come from PATRONI_ variables.
bootstrap:
  dcs:
    loop_wait: 1
    retry_timeout: 10
    ttl: 30
    # A commit waits for a standby, and only that standby may be promoted.
    synchronous_mode: true
    # Without this, Patroni turns synchronous replication off while no standby is up, and those commits can be lost.
    synchronous_mode_strict: true
    # A primary that has crashed is replaced at once, and one that cannot reach etcd goes on.
    master_start_timeout: 0
    failsafe_mode: true
    # Patroni drops the slots that it does not know, which would end a resharding.
    ignore_slots:
      - type: logical
        plugin: pgoutput
    postgresql:
      use_pg_rewind: true
      parameters:
        max_prepared_transactions: 100
        wal_level: logical
  initdb:
    - encoding: UTF8
    - locale: C.UTF-8
    - data-checksums
postgresql:
  basebackup:
    checkpoint: fast
  parameters:
    unix_socket_directories: ''
  pg_hba:
    - host all all 127.0.0.1/32 scram-sha-256
    - host replication all 127.0.0.1/32 scram-sha-256
watchdog:
  mode: 'off'
