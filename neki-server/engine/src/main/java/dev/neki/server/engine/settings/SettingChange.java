package dev.neki.server.engine.settings;

import java.util.Map;
import java.util.Set;

/**
 * What a statement has done to the settings.
 *
 * @param set the new values, as SHOW spells them
 * @param reset the settings that are back at the server's default
 * @param watched the watched settings that it has touched, with their new values
 */
public record SettingChange(Map<String, String> set, Set<String> reset, Map<String, String> watched) {}
