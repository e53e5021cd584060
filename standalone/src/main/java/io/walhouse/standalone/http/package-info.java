/**
 * A small HTTP server with routing and access control, and the JSON client with which the commands
 * call that server or Kafka Connect.
 */
package io.walhouse.standalone.http;
