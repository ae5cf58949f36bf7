package dev.neki.server.engine.explain;

import dev.neki.server.coordinator.call.ShardResult;
import java.math.BigDecimal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the shards estimate for one statement, each for its own rows, put together as one server would estimate it.
 *
 * @param properties those of the top of a plan, under Postgres's labels. None if a rule has left nothing to plan
 */
record ShardEstimates(Map<String, Object> properties, BigDecimal planningMillis) {
    private static final Pattern TOP = Pattern.compile("\\(cost=([\\d.]+)\\.\\.([\\d.]+) rows=(\\d+) width=(\\d+)\\)$");
    private static final Pattern PLANNING = Pattern.compile("^Planning Time: ([\\d.]+) ms$");

    /** Takes the results of {@link ExplainOptions#estimatesOnly}. */
    static ShardEstimates sum(List<ShardResult> plans) {
        Map<String, BigDecimal> figures = new LinkedHashMap<>();
        BigDecimal planning = BigDecimal.ZERO;
        for (ShardResult plan : plans) {
            List<String> lines = plan.text().stream()
                    .map(row -> String.valueOf(row.getFirst()))
                    .toList();
            Matcher top = TOP.matcher(lines.isEmpty() ? "" : lines.getFirst());
            if (top.find()) {
                figures.merge("Startup Cost", new BigDecimal(top.group(1)), BigDecimal::add);
                figures.merge("Total Cost", new BigDecimal(top.group(2)), BigDecimal::add);
                // Postgres never estimates less than one row, so that is what a shard says that expects none.
                figures.merge("Plan Rows", new BigDecimal(top.group(3)), ShardEstimates::addRows);
                figures.merge("Plan Width", new BigDecimal(top.group(4)), BigDecimal::max);
            }
            for (String line : lines) {
                Matcher time = PLANNING.matcher(line);
                planning = time.find() ? planning.max(new BigDecimal(time.group(1))) : planning;
            }
        }
        return new ShardEstimates(new LinkedHashMap<>(figures), planning);
    }

    private static BigDecimal addRows(BigDecimal first, BigDecimal second) {
        return first.min(second).compareTo(BigDecimal.ONE) == 0 ? first.max(second) : first.add(second);
    }
}
