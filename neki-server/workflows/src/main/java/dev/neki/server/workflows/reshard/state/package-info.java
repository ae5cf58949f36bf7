/**
 * What is stored about a workflow: its goal, its stage and its progress. Any router can resume a workflow from this.
 */
@NullMarked
package dev.neki.server.workflows.reshard.state;

import org.jspecify.annotations.NullMarked;
