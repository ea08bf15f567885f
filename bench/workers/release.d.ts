/** The release bundle, which the rig supplies under this name. */
declare module "waymark-release" {
  import { DurableObject } from "cloudflare:workers";

  export class Run extends DurableObject {}
  const worker: Required<Pick<ExportedHandler, "fetch">>;
  export default worker;
}
