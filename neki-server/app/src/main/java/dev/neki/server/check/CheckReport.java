package dev.neki.server.check;

import dev.neki.planner.catalog.Relation;
import dev.neki.server.workflows.advice.Assessment;
import dev.neki.server.workflows.advice.Finding;
import dev.neki.server.workflows.advice.Proposal;
import dev.neki.server.workflows.advice.StatementVerdict;
import dev.neki.server.workflows.advice.Survey;
import dev.neki.topology.Topology;
import java.util.ArrayList;
import java.util.List;

/**
 * All that a check has found.
 *
 * @param notes what limits the report, as sentences
 */
public record CheckReport(String database, boolean isProposal, Assessment assessment, List<String> notes) {
    private static final int NAMES_IN_A_NOTE = 5;

    /** Judges a given topology. */
    public static CheckReport judging(Survey survey, Topology topology, List<String> gaps) {
        List<String> notes = new ArrayList<>(gaps);
        String database = survey.catalog().database().name();
        List<String> missing = topology.declaredTables().stream()
                .filter(table -> table.database().equals(database)
                        && survey.catalog()
                                .relation(table.schema(), table.name())
                                .isEmpty())
                .map(table -> table.schema() + "." + table.name())
                .toList();
        if (!survey.isSpreadBy(topology)) {
            notes.add("The topology spreads no table of the database \"" + database
                    + "\". See that it has that name for it.");
        }
        if (!missing.isEmpty()) {
            notes.add("The topology places tables that do not exist: " + some(missing) + ".");
        }
        return of(survey, topology, false, notes);
    }

    /** Proposes a topology within the shards of a given one, and judges that. */
    public static CheckReport proposing(Survey survey, Topology shards, List<String> gaps) {
        List<String> notes = new ArrayList<>(gaps);
        if (Proposal.goesByShapeAlone(survey)) {
            notes.add(
                    "The tables are nearly empty, so the proposal goes by their keys and names. Check a database with real data.");
        }
        Proposal.Result proposal = Proposal.of(survey, shards);
        proposal.keptBack().forEach((table, cause) -> notes.add(table + " stays unsharded, or else " + cause + "."));
        return of(survey, proposal.topology(), true, notes);
    }

    private static CheckReport of(Survey survey, Topology topology, boolean isProposal, List<String> notes) {
        Assessment assessment = Assessment.of(survey, topology);
        List<String> unknown = assessment.groups().stream()
                .filter(group -> group.way() == Assessment.Way.SHARDED)
                .flatMap(group -> group.tables().stream())
                .filter(table -> table.skew().isEmpty() && table.rows() > 0)
                .map(Assessment.Table::relation)
                .map(Relation::toString)
                .toList();
        if (!unknown.isEmpty()) {
            notes.add("The skew of " + some(unknown)
                    + " is not known. Run ANALYZE, and check as a role that may read all their rows.");
        }
        return new CheckReport(survey.catalog().database().name(), isProposal, assessment, List.copyOf(notes));
    }

    /** Returns the objects that would be refused. */
    List<Finding> refusedObjects() {
        return assessment.findings().stream()
                .filter(finding -> finding.kind() == Finding.Kind.UNPLACEABLE || finding.kind() == Finding.Kind.REFUSED)
                .toList();
    }

    /** Returns the statements that take more than one request to one shard, the costliest first. */
    List<StatementVerdict> costlyStatements() {
        return assessment.statements().stream()
                .filter(verdict -> verdict.extraCost() > 0)
                .toList();
    }

    private static String some(List<String> names) {
        return names.size() <= NAMES_IN_A_NOTE
                ? String.join(", ", names)
                : String.join(", ", names.subList(0, NAMES_IN_A_NOTE)) + " and " + (names.size() - NAMES_IN_A_NOTE)
                        + " more";
    }
}
