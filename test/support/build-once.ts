import { build } from "../../scripts/build.ts";

export default (): Promise<void> => build();
