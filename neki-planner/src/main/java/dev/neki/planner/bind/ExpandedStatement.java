package dev.neki.planner.bind;

import dev.neki.planner.bound.BoundStatement;
import dev.neki.planner.bound.Rel;
import dev.neki.planner.catalog.Relation;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A statement with what Postgres's rewriter adds to it, whatever the rights of the roles involved.
 *
 * @param statement its writes have been taken through updatable views
 * @param implied the actions of the rules that it fires, and the conditions of the rules and policies that apply
 * @param viewRows for a write that stays on a view and reads its rows, by the id of its target: those rows, under the target's columns
 * @param read the relations in any FROM clause, on which Postgres takes an ACCESS SHARE or a ROW SHARE lock
 * @param written those on which it takes a ROW EXCLUSIVE lock
 */
public record ExpandedStatement(
        BoundStatement statement,
        List<Rel> implied,
        Map<Integer, Rel> viewRows,
        Set<Relation> read,
        Set<Relation> written) {}
