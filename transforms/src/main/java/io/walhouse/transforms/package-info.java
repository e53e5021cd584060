/**
 * The mapper. {@link io.walhouse.transforms.Mapper} reads and applies mapper.json, and {@link
 * io.walhouse.transforms.ApplyMapper} is the Connect transform around it.
 */
package io.walhouse.transforms;
