-- The names that restore points have used, on the authoritative shard in the maintenance database. A name is recorded
-- before its point is written. "positions" has each shard's WAL position, once the point is known to be consistent.
CREATE TABLE IF NOT EXISTS __neki.restore_point_log (
    name text PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    automatic boolean NOT NULL,
    positions jsonb
);

CREATE OR REPLACE VIEW __neki.restore_points AS
SELECT name, created_at, automatic, positions IS NOT NULL AS complete, positions
FROM jsonb_to_recordset(__neki.report('restore_points')) AS p (name text, created_at timestamptz, automatic boolean, positions jsonb);
