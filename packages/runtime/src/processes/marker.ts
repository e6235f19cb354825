/** Names the runs that a process is part of, outermost first, separated by colons. */
export const markerVariable = "TASKS_RUN";

export function markEnvironment(environment: NodeJS.ProcessEnv, id: string): NodeJS.ProcessEnv {
  const outer = environment[markerVariable];
  return { ...environment, [markerVariable]: outer ? `${outer}:${id}` : id };
}

export function withoutMarker(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...environment, [markerVariable]: undefined };
}

/** Finds a run's marker in an environment as the system prints it. */
export function createMarkerPattern(id: string): RegExp {
  return new RegExp(`(?:^|[\\0 ])${markerVariable}=(?:\\w+:)*${id}`);
}
