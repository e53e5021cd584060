/**
 * What is stored about a held table: the hold itself, and the backlog of its changes. It also
 * decides which of those changes later ones make needless.
 */
package io.walhouse.sink.hold;
