package io.walhouse.source.catalog;

import io.walhouse.contract.ActionableException;

/**
 * Why a wanted table is not published in full.
 *
 * @param stops whether the pipeline must stop, as the user named the table or part of it is
 *     replicated
 */
record PublicationObstacle(ActionableException problem, boolean stops) {}
