package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;

/**
 * Why a wanted table is not published in full.
 *
 * @param holds whether the table is held, as the user named it or it has been replicated
 */
record PublicationObstacle(CatalogRelation root, ActionableException problem, boolean holds) {
  TableProblem toProblem() {
    return new TableProblem(root.oid(), root.name(), problem);
  }
}
