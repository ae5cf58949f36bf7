package com.example.report;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class CrossShardReportTest {
    @Test
    void listsWhatIsNotKeptToOneTeam() throws IOException {
        assertEquals(
                List.of(
                        "runs on 2 shards: SELECT number FROM tickets WHERE assignee = 'kim'",
                        "the router combines the rows of 2 shards: SELECT assignee, count(*) FROM tickets GROUP BY assignee",
                        "the router takes part in a write to 2 shards: UPDATE tickets SET team_id = 8 WHERE team_id = 7",
                        "invalid (column \"title\" does not exist): SELECT title FROM tickets WHERE team_id = 7"),
                CrossShardReport.of(Path.of("workload")));
    }
}
