/** The queries of TPC-H and TPC-DS on four shards, compared with one Postgres. */
@NullMarked
package dev.neki.conformance.tpc;

import org.jspecify.annotations.NullMarked;
